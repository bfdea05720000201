"""The gateway: routing by model name, and translation between protocols, as a stage around the repairs."""
