"""The sections that rebuild each paper's own tables and figures."""
