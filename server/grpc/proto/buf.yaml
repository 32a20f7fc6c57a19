# A module of its own, since apps that build on proto/ may have these standard files already.
version: v2
