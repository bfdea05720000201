"""Sign-ins against oidc-provider, a real OAuth server."""
