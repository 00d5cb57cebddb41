"""Text as taggers, parsers and aligners need it: treebank tokens, trees and sentence pairs."""
