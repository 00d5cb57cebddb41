"""Learning a dependency parser from a few trees and raw text."""
