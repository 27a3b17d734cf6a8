// This does what each request's JSON orders, with scission.io/client, and answers with the result. ../function.py takes
// the same orders.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"scission.io/client/queues"
	"scission.io/client/state"
)

type order struct {
	Do, Name, Value, Metadata, Body, Path, Method string

	By        int64
	TTL       *float64
	Delay     float64
	IfVersion *uint64 `json:"if_version"`
	DedupKey  string  `json:"dedup_key"`
	Headers   map[string]string
}

var kinds = map[string]error{
	"Invalid": state.ErrInvalid, "NoKeyspace": state.ErrNoKeyspace, "NotANumber": state.ErrNotANumber,
	"NotAccepted": queues.ErrNotAccepted, "Quota": state.ErrQuota, "Unavailable": state.ErrUnavailable,
	"VersionConflict": state.ErrVersionConflict,
}

func seconds(count float64) time.Duration {
	return time.Duration(count * float64(time.Second))
}

func (o order) obey(ctx context.Context) (any, error) {
	var ttl []state.TTL
	var condition []state.IfVersion
	options := []state.PutOption{state.Metadata(o.Metadata)}
	if o.TTL != nil {
		ttl = append(ttl, state.TTL(seconds(*o.TTL)))
		options = append(options, ttl[0])
	}
	if o.IfVersion != nil {
		condition = append(condition, state.IfVersion(*o.IfVersion))
		options = append(options, condition[0])
	}
	header := http.Header{}
	for name, value := range o.Headers {
		header.Set(name, value)
	}
	switch o.Do {
	case "get":
		entry, err := state.Get(ctx, o.Name)
		return map[string]any{
			"value": string(entry.Value), "version": entry.Version, "expires": !entry.Expires.IsZero(), "metadata": entry.Metadata,
		}, err
	case "put":
		return state.Put(ctx, o.Name, []byte(o.Value), options...)
	case "delete":
		return nil, state.Delete(ctx, o.Name, condition...)
	case "keys":
		keys := []string{}
		for key, err := range state.Keys(ctx, o.Name) {
			if err != nil {
				return nil, err
			}
			keys = append(keys, key)
		}
		return keys, nil
	case "increment":
		return state.Increment(ctx, o.Name, o.By, ttl...)
	case "update":
		value, err := state.Update(ctx, o.Name, func(old []byte) ([]byte, error) {
			if old == nil {
				old = []byte("new")
			}
			return append(old, o.Value...), nil
		}, ttl...)
		return string(value), err
	case "fill":
		return nil, fill(ctx, o.Name, int(o.By))
	case "call":
		return queues.Call(ctx, o.Name, queues.Request{
			Method: o.Method, Path: o.Path, Header: header, Body: []byte(o.Body), Delay: seconds(o.Delay), DedupKey: o.DedupKey,
		})
	case "publish":
		return queues.Publish(ctx, o.Name, queues.Message{Header: header, Body: []byte(o.Body)})
	case "status":
		found, err := queues.Status(ctx, o.Name)
		return map[string]any{
			"id": found.ID, "state": found.State, "attempts": found.Attempts, "failures": found.Failures, "reason": found.Reason,
			"last_status": found.LastAttempt.Status, "last_detail": found.LastAttempt.Detail,
		}, err
	case "raw":
		return asInFission(o.Name, o.Value)
	}
	return nil, fmt.Errorf("there is no order %q", o.Do)
}

// fill writes numbered keys, many at once so that they share the disk's flushes.
func fill(ctx context.Context, prefix string, count int) error {
	const writers = 50
	var group sync.WaitGroup
	failures := make([]error, count)
	for first := range writers {
		group.Go(func() {
			for number := first; number < count; number += writers {
				_, failures[number] = state.Put(ctx, fmt.Sprintf("%s%04d", prefix, number), nil)
			}
		})
	}
	group.Wait()
	return errors.Join(failures...)
}

func asInFission(key, value string) (results []any, err error) {
	var token struct{ Namespace, Keyspace, Token string }
	content, err := os.ReadFile(os.Getenv("FISSION_STATE_TOKEN_PATH"))
	if err = errors.Join(err, json.Unmarshal(content, &token)); err != nil {
		return nil, err
	}
	for _, method := range []string{"PUT", "PUT", "GET"} {
		request, err := http.NewRequest(method, os.Getenv("FISSION_STATE_URL")+"/v1/state/"+key, nil)
		if err != nil {
			return nil, err
		}
		request.Header.Set("Authorization", "Bearer "+token.Token)
		request.Header.Set("X-Fission-State-Namespace", token.Namespace)
		request.Header.Set("X-Fission-State-Keyspace", token.Keyspace)
		if method == "PUT" {
			request.Header.Set("If-Match", "0")
			request.Body = io.NopCloser(strings.NewReader(value))
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return nil, err
		}
		body, err := io.ReadAll(response.Body)
		if err = errors.Join(err, response.Body.Close()); err != nil {
			return nil, err
		}
		if method == "PUT" {
			results = append(results, response.StatusCode)
		} else {
			results = append(results, string(body))
		}
	}
	return results, nil
}

func runJob(w http.ResponseWriter, r *http.Request, id string) {
	body, _ := io.ReadAll(r.Body)
	seen := []string{r.Method, r.URL.Path + "?" + r.URL.RawQuery, r.Header.Get("Content-Type"), r.Header.Get("X-Tag"), string(body)}
	if _, err := state.Put(r.Context(), "job/"+id, []byte(strings.Join(seen, "|"))); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	} else if string(body) == "bad" {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, "{}")
	}
}

func serve(w http.ResponseWriter, r *http.Request) {
	if id := r.Header.Get("X-Fission-Invocation-Id"); id != "" {
		runJob(w, r, id)
		return
	}
	var ordered order
	if err := json.NewDecoder(r.Body).Decode(&ordered); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	result, err := ordered.obey(r.Context())
	answer := map[string]any{"result": result}
	if errors.Is(err, state.ErrNotFound) {
		answer["result"] = nil
	} else if err != nil {
		answer = map[string]any{"error": "", "message": err.Error()}
		for name, kind := range kinds {
			if errors.Is(err, kind) {
				answer["error"] = name
			}
		}
		if details := (*state.Error)(nil); errors.As(err, &details) {
			answer["code"] = details.Code
		}
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func main() {
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), http.HandlerFunc(serve)))
}
