"""Evaluators: how good is this subset for a model?"""
