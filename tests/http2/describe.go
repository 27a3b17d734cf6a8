package main

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
)

func Handler(w http.ResponseWriter, r *http.Request) {
	headers := map[string]string{"host": r.Host}
	for name, values := range r.Header {
		headers[strings.ToLower(name)] = strings.Join(values, "|")
	}
	body, _ := io.ReadAll(r.Body)
	json.NewEncoder(w).Encode(map[string]any{
		"url": r.URL.String(), "protocol": r.Proto, "length": r.ContentLength, "headers": headers, "body": string(body),
	})
}
