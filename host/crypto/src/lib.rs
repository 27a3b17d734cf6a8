//! Public keys, certificates and ciphers, for guests.
