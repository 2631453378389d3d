"""Vectors and matrices, exactly or by LAPACK."""
