package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
)

// countStart uses the state API as Fission's clients do, before the server listens. Without state it does nothing.
func countStart() error {
	url := os.Getenv("FISSION_STATE_URL")
	if url == "" {
		return nil
	}
	file, err := os.ReadFile(os.Getenv("FISSION_STATE_TOKEN_PATH"))
	if err != nil {
		return err
	}
	var credentials struct{ Namespace, Keyspace, Token string }
	if err := json.Unmarshal(file, &credentials); err != nil {
		return err
	}
	request, err := http.NewRequest(http.MethodPost, url+"/v1/state/starts/increment", nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+credentials.Token)
	request.Header.Set("X-Fission-State-Namespace", credentials.Namespace)
	request.Header.Set("X-Fission-State-Keyspace", credentials.Keyspace)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		body, _ := io.ReadAll(response.Body)
		return fmt.Errorf("the state API answered %s: %s", response.Status, body)
	}
	return nil
}

// askSidecar passes the request on to the sidecar, with the path, host and invocation mode that the query gives.
func askSidecar(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	request, err := http.NewRequest(r.Method, "http://127.0.0.1:8879"+query.Get("path"), r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	request.Host = cmp.Or(query.Get("host"), request.Host)
	if mode := query.Get("mode"); mode != "" {
		request.Header.Set("X-Fission-Invoke-Mode", mode)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer response.Body.Close()
	w.WriteHeader(response.StatusCode)
	io.Copy(w, response.Body)
}
