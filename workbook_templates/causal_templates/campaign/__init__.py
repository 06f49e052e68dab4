"""Campaign: who gets which offer, and what that earns."""

from causal_templates.campaign.results import solve

__all__ = ["solve"]
