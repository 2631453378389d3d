from .results import Effect as Effect
