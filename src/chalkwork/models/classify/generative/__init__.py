"""What naive Bayes and discriminant analysis share: a distribution for each class, and Bayes' rule."""
