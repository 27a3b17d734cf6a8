// Package state reads and writes the keyspace that --state gives a function. It is safe for concurrent use.
package state

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"scission.io/client/internal/platform"
)

const (
	metadataHeader = "X-Fission-State-Metadata"
	// The most that the API allows.
	pageKeys = "1000"
	// Update waits about 6 s in all before it gives up, which lets hundreds of writers of one key take turns.
	attempts, firstPause, longestPause = 32, 4 * time.Millisecond, 500 * time.Millisecond
)

// An Entry is a key's value, and what is stored with it.
type Entry struct {
	Value []byte
	// Pass Version to [IfVersion], to write only if nobody else has since.
	Version uint64
	// Expires is zero if the key never does.
	Expires  time.Time
	Metadata string
}

// Get returns the key's entry, or [ErrNotFound].
func Get(ctx context.Context, key string) (Entry, error) {
	answer, err := sendFor(ctx, key, platform.Request{Action: "read a key", Method: http.MethodGet})
	if err != nil {
		return Entry{}, err
	}
	entry := Entry{Value: answer.Body}
	if entry.Version, err = versionIn(answer); err != nil {
		return Entry{}, err
	}
	if expires, err := strconv.ParseInt(answer.Header.Get("X-Fission-State-Expires"), 10, 64); err == nil {
		entry.Expires = time.UnixMilli(expires)
	}
	entry.Metadata, err = url.PathUnescape(answer.Header.Get(metadataHeader))
	return entry, err
}

// Put stores a value, and returns its version.
func Put(ctx context.Context, key string, value []byte, options ...PutOption) (version uint64, err error) {
	answer, err := sendFor(ctx, key, platform.Request{Action: "write a key", Method: http.MethodPut, Header: headerOf(options), Body: value})
	if err != nil {
		return 0, err
	}
	return versionIn(answer)
}

// Delete removes the key if it exists.
func Delete(ctx context.Context, key string, options ...IfVersion) error {
	_, err := sendFor(ctx, key, platform.Request{Action: "delete a key", Method: http.MethodDelete, Header: headerOf(options)})
	return err
}

// Keys yields the keys that start with prefix, in the order of their bytes. It fetches them a page at a time, and ends
// after an error.
func Keys(ctx context.Context, prefix string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for cursor := ""; ; {
			var page struct {
				Keys   []string
				Cursor string
			}
			query := url.Values{"prefix": {prefix}, "cursor": {cursor}, "limit": {pageKeys}}
			answer, err := send(ctx, platform.Request{Action: "list keys", Method: http.MethodGet, URL: "?" + query.Encode()})
			if err == nil {
				err = answer.Decode(&page)
			}
			if err != nil {
				yield("", err)
				return
			}
			for _, key := range page.Keys {
				if !yield(key, nil) {
					return
				}
			}
			if cursor = page.Cursor; cursor == "" {
				return
			}
		}
	}
}

// Increment atomically adds to a number that is stored as decimal text, and returns the sum. A missing key counts as 0,
// and a TTL applies only to such a key.
func Increment(ctx context.Context, key string, by int64, options ...TTL) (int64, error) {
	answer, err := sendFor(ctx, key, platform.Request{
		Action: "increment a key", Method: http.MethodPost, URL: "/increment",
		Header: headerOf(options), Body: fmt.Appendf(nil, `{"by":%d}`, by),
	})
	var sum struct{ Value int64 }
	if err == nil {
		err = answer.Decode(&sum)
	}
	return sum.Value, err
}

// Update stores and returns what change makes of the key's value, which is nil only if the key is missing. If change
// returns an error, Update returns it and writes nothing.
//
// If another writer comes between, change is called again, so it should have no other effect. After many such conflicts,
// Update fails with [ErrVersionConflict]. The expiry is set as by [Put], and the metadata is kept.
func Update(ctx context.Context, key string, change func(old []byte) ([]byte, error), options ...TTL) ([]byte, error) {
	for attempt := 1; ; attempt++ {
		old, err := Get(ctx, key)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return nil, err
		}
		value, err := change(old.Value)
		if err != nil {
			return nil, err
		}
		all := []PutOption{IfVersion(old.Version), Metadata(old.Metadata)}
		for _, ttl := range options {
			all = append(all, ttl)
		}
		switch _, err := Put(ctx, key, value, all...); {
		case err == nil:
			return value, nil
		case !errors.Is(err, ErrVersionConflict):
			return nil, err
		case attempt == attempts:
			return nil, fmt.Errorf("%w; other writers changed it %d times, so spread the writes over more keys", err, attempts)
		}
		select {
		case <-time.After(rand.N(min(firstPause<<attempt, longestPause))):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func versionIn(answer *platform.Answer) (uint64, error) {
	version, err := strconv.ParseUint(answer.Header.Get("X-Fission-State-Version"), 10, 64)
	if err != nil {
		return 0, answer.Refusal(nil)
	}
	return version, nil
}

// sendFor is send, for a request whose URL is relative to a key's.
func sendFor(ctx context.Context, key string, request platform.Request) (*platform.Answer, error) {
	// In a URL, these would name something other than a key.
	if key == "" || key == "." || key == ".." {
		return nil, platform.Errorf(ErrInvalid, `%q is not a key; a key has 1 to 1024 bytes, and is not "." or ".."`, key)
	}
	request.URL = "/" + url.PathEscape(key) + request.URL
	return send(ctx, request)
}

// send takes a request whose URL is relative to the keyspace's, and returns only a successful answer.
func send(ctx context.Context, request platform.Request) (*platform.Answer, error) {
	base := os.Getenv("FISSION_STATE_URL")
	if base == "" {
		return nil, platform.Errorf(ErrNoKeyspace, "the function has no keyspace, as FISSION_STATE_URL is not set; "+
			"give it one with `scission function update --state`")
	}
	request.URL = strings.TrimSuffix(base, "/") + "/v1/state" + request.URL
	answer, err := request.Send(ctx)
	if err != nil || answer.Status == http.StatusOK || answer.Status == http.StatusNoContent {
		return answer, err
	}
	return nil, answer.Refusal(kinds[answer.Status])
}
