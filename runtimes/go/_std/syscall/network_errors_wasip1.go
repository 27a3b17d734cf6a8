package syscall

// Programs recognise these errors by their text, so they are worded as on Linux.
func init() {
	errorstr[EADDRINUSE] = "address already in use"
	errorstr[EADDRNOTAVAIL] = "cannot assign requested address"
	errorstr[ECONNABORTED] = "software caused connection abort"
	errorstr[ECONNREFUSED] = "connection refused"
	errorstr[ECONNRESET] = "connection reset by peer"
	errorstr[EHOSTUNREACH] = "no route to host"
	errorstr[ENOTCONN] = "transport endpoint is not connected"
	errorstr[EPIPE] = "broken pipe"
	errorstr[ETIMEDOUT] = "connection timed out"
}
