"""Estimators: how much do these columns tell about the target?"""
