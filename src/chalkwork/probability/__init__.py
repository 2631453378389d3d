"""Events, random variables and the limit theorems."""
