"""The filter and the smoother, a reading at a time: no inverse is needed, and a gap costs nothing."""
