"""The review page. Only `server` and what it imports load aiohttp."""
