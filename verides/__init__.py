"""verides"""
