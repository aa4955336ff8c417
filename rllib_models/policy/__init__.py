"""The task module, and the policy that it makes with a robot's bases."""
