"""From raw text to tokens, and from tokens to weighted bags of terms."""
