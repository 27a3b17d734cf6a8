// An echo on each of the usual WebSocket libraries, alone and under gin. The tests run this both as a function and natively.
package main

import (
	"log"
	"net/http"
	"os"

	"github.com/gin-gonic/gin"
	gorilla "github.com/gorilla/websocket"
	xnet "golang.org/x/net/websocket"
	coder "nhooyr.io/websocket"
)

func byGorilla(w http.ResponseWriter, r *http.Request) {
	conn, err := (&gorilla.Upgrader{Subprotocols: []string{"echo"}}).Upgrade(w, r, http.Header{"Set-Cookie": {"a=1"}})
	if err != nil {
		return
	}
	go func() {
		defer conn.Close()
		for {
			kind, message, err := conn.ReadMessage()
			if err != nil || conn.WriteMessage(kind, message) != nil {
				return
			}
		}
	}()
}

func byCoder(w http.ResponseWriter, r *http.Request) {
	conn, err := coder.Accept(w, r, &coder.AcceptOptions{Subprotocols: []string{"echo"}})
	if err != nil {
		return
	}
	defer conn.Close(coder.StatusInternalError, "")
	conn.SetReadLimit(8 << 20)
	for {
		kind, message, err := conn.Read(r.Context())
		if err != nil || conn.Write(r.Context(), kind, message) != nil {
			return
		}
	}
}

func byXNet(conn *xnet.Conn) {
	for {
		var message string
		if xnet.Message.Receive(conn, &message) != nil || xnet.Message.Send(conn, message) != nil {
			return
		}
	}
}

func main() {
	router := gin.Default()
	for name, handler := range map[string]http.Handler{
		"gorilla": http.HandlerFunc(byGorilla), "coder": http.HandlerFunc(byCoder), "x-net": xnet.Handler(byXNet),
	} {
		http.Handle("/"+name, handler)
		router.GET("/gin/"+name, gin.WrapH(handler))
	}
	http.Handle("/gin/", router)
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}
