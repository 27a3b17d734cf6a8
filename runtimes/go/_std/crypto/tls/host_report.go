package tls

import _ "unsafe" // for go:linkname

// hostReportUnverified is in scission.io/runtime/internal/wasi.
//
//go:linkname hostReportUnverified
func hostReportUnverified(name string)

// reportIfUnverified has the function's log say so if neither Go nor the function checks the server's certificate.
func (c *Conn) reportIfUnverified() {
	if !c.config.InsecureSkipVerify || c.config.VerifyPeerCertificate != nil || c.config.VerifyConnection != nil {
		return
	}
	name := c.config.ServerName
	if name == "" {
		if address := c.conn.RemoteAddr(); address != nil {
			name = address.String()
		}
	}
	hostReportUnverified(name)
}
