"""Criteria: how good is this candidate, given the picks so far?"""
