"""The search methods. Each is a subclass of `Method`, in a module of its own."""
