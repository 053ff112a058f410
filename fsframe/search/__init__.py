"""Searches: which candidates are tried, and when does it stop?"""
