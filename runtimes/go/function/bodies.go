package function

import (
	"compress/gzip"
	"io"
	"runtime"

	"scission.io/runtime/internal/wasi"
)

// closedWhenLost closes a body when it is garbage collected. An instance has few handles, so they must not leak.
func closedWhenLost(reader *wasi.Reader) io.ReadCloser {
	body := &struct{ *wasi.Reader }{reader}
	runtime.AddCleanup(body, func(reader *wasi.Reader) { reader.Close() }, reader)
	return keptAlive{body}
}

type keptAlive struct{ body *struct{ *wasi.Reader } }

func (k keptAlive) Read(buffer []byte) (int, error) {
	defer runtime.KeepAlive(k.body)
	return k.body.Read(buffer)
}

func (k keptAlive) Close() error {
	return k.body.Close()
}

// A gunzipped body reads the gzip header on its first Read, so that a response is returned as soon as its head arrives.
type gunzipped struct {
	io.ReadCloser
	plain *gzip.Reader
	err   error
}

func (g *gunzipped) Read(buffer []byte) (int, error) {
	if g.plain == nil && g.err == nil {
		g.plain, g.err = gzip.NewReader(g.ReadCloser)
	}
	if g.err != nil {
		return 0, g.err
	}
	return g.plain.Read(buffer)
}
