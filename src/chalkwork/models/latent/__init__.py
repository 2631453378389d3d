"""What mixtures and HMMs share: each row comes from one of k hidden components of a family."""
