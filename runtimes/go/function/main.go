// Running func main, until it has started the server that gets the function's requests.

package function

import (
	"fmt"
	"net/http"
	"os"
	"runtime"
	"strings"
	"time"
	_ "unsafe" // for go:linkname

	"scission.io/runtime/internal/wasi"
)

const (
	// A program that is still busy may yet start a server on PORT, so a server on another port waits for this long.
	otherPortDelay = 3 * time.Second
	// How often to see whether main has come to rest. A server that starts is noticed at once.
	startCheckPeriod = 10 * time.Millisecond
	// A program that nothing can wake is given this long, in case it is only waiting for the garbage collector.
	stuckDelay = time.Second
	// A goroutine that never waits must not keep the function from loading.
	maxYields = 1000
)

// These are in _std.
//
//go:linkname markMainGoroutine runtime.markMainGoroutine
func markMainGoroutine()

//go:linkname mainPause runtime.mainPause
func mainPause() time.Duration

//go:linkname hasDefaultPort syscall.hasDefaultPort
var hasDefaultPort bool

//go:linkname onListening net.hostListening
var onListening func(address string)

var (
	// startMain returns "" or the reason why main cannot be served. A program with no main links none of this.
	startMain       func() string
	isServedByMain  bool
	hasMainReturned bool
)

// RegisterMain offers func main as an entry point. It gets the port as PORT, unless the function sets that.
func RegisterMain(main func(), place, port string) {
	startMain = func() string {
		if _, isSet := os.LookupEnv("PORT"); !isSet {
			os.Setenv("PORT", port)
		}
		var addresses []string
		onListening = func(address string) { addresses = append(addresses, address) }
		go func() {
			markMainGoroutine()
			main()
			hasMainReturned = true
			announceChange()
		}()
		problem := awaitServer()
		if onListening = nil; problem == "" {
			handler, isServedByMain = http.HandlerFunc(serveByServer), true
			return ""
		}
		if len(servers) == 0 && len(addresses) > 0 && !hasMainReturned {
			problem += fmt.Sprintf(" (it listens on %s, but only net/http's Server can take a function's requests)", strings.Join(addresses, ", "))
		}
		return place + ": " + problem
	}
}

// skipMain undoes what was done for func main before the entry point was known.
func skipMain(entryPoint string) {
	if hasDefaultPort {
		os.Unsetenv("PORT")
	}
	if _, hasWarned := exports[usualName]; !hasWarned && asHandler(exports[entryPoint].value) != nil {
		fmt.Fprintf(os.Stderr, "func main does not run, as the entry point is %s\n", entryPoint)
	}
}

// startLimit is 20 s at the default timeout. It always ends before the host's limit, whose message would say less.
func startLimit() time.Duration {
	return max(min(20*time.Second, requestTimeout/5*4), requestTimeout/3)
}

// awaitServer chooses the server, or returns why there is none.
func awaitServer() string {
	const fix = "call http.ListenAndServe and wait for it, or export `func Handler(w http.ResponseWriter, r *http.Request)`"
	began := time.Now()
	lastActive := began
	for {
		if yieldToOthers(); len(servers) > 0 || wasi.HasTimers() || wasi.HasWaiters() {
			lastActive = time.Now()
		}
		isLate := time.Since(began) > startLimit()
		switch {
		case hasMainReturned:
			return "func main returned, so there is no server; " + fix
		case serverOn(os.Getenv("PORT")) != nil, len(servers) > 0 && (isLate || hasSettled()):
			return chooseServer()
		case time.Since(lastActive) > stuckDelay && !wasi.HasTimers() && !wasi.HasWaiters():
			return "func main waits for ever, and has started no HTTP server; " + fix
		case isLate:
			return fmt.Sprintf("func main has started no HTTP server after %v; %s. If it needs longer, raise --fntimeout", startLimit().Round(time.Second), fix)
		}
		timer := time.NewTimer(startCheckPeriod)
		select {
		case <-changes:
		case <-timer.C:
		}
		timer.Stop()
	}
}

func yieldToOthers() {
	for count := 0; count < maxYields && wasi.HasRunnable(); count++ {
		runtime.Gosched()
	}
}

// hasSettled reports whether the program seems to have started all of its servers.
func hasSettled() bool {
	left, pause := otherPortDelay-time.Since(servers[len(servers)-1].began), mainPause()
	return left <= 0 || !wasi.HasRunnable() && !wasi.HasWaiters() && (pause < 0 || pause > left)
}
