"""The experiments of "Diversity is All You Need". They are no part of the installed package."""
