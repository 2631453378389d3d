"""The hot loops over pairs of rows.

Rows come in ``blocks`` of shape (leaves, d, 16), and the sixteen rows of a leaf are asked about at once.
A tree's ``nodes`` are in preorder, so the left child of a node is the next one. Each is a row of `FIRST` and
`END`, its leaves; `RIGHT`, its other child, or 0 for a leaf; and `AXIS`, the column that parts the two.
``boxes`` holds each node's least and greatest values. All distances are squared.
"""

FIRST, END, RIGHT, AXIS = range(4)
