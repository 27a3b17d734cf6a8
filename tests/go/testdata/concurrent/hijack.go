package main

import (
	"bufio"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"sync"
	"time"
)

var members sync.Map

// raw writes its reply on the hijacked connection, one byte at a time.
func raw(w http.ResponseWriter, r *http.Request) {
	conn, _, _ := w.(http.Hijacker).Hijack()
	defer conn.Close()
	for _, letter := range []byte(r.FormValue("reply")) {
		conn.Write([]byte{letter})
	}
}

// socket accepts a WebSocket, and leaves it to a goroutine. Libraries answer in one of these two ways.
func socket(w http.ResponseWriter, r *http.Request) {
	digest := sha1.Sum([]byte(r.Header.Get("Sec-WebSocket-Key") + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"))
	header := w.Header()
	header.Set("Connection", "Upgrade")
	header.Set("Upgrade", "websocket")
	header.Set("Sec-WebSocket-Accept", base64.StdEncoding.EncodeToString(digest[:]))
	isRaw := r.FormValue("by") != "status"
	if !isRaw {
		w.WriteHeader(http.StatusSwitchingProtocols)
	}
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(err)
	}
	if isRaw {
		buffered.WriteString("HTTP/1.1 101 Switching Protocols\r\n")
		header.Write(buffered)
		buffered.WriteString("\r\n")
	}
	members.Store(conn, true)
	_, err = w.Write([]byte("too late"))
	send(buffered, err.Error())
	buffered.Flush()
	if r.FormValue("panic") != "" {
		panic("after the hijack")
	}
	go obey(conn, buffered.Reader)
}

// obey does what each message says.
func obey(conn net.Conn, from *bufio.Reader) {
	defer members.Delete(conn)
	defer conn.Close()
	for {
		switch message, err := receive(from); {
		case err != nil:
			fmt.Println("the peer has left")
			return
		case message == "deadline":
			time.AfterFunc(time.Millisecond, func() { conn.SetReadDeadline(time.Now().Add(time.Millisecond)) })
			send(conn, "waiting")
			_, err := from.ReadByte()
			conn.SetReadDeadline(time.Time{})
			send(conn, fmt.Sprint(os.IsTimeout(err), errors.Is(err, os.ErrDeadlineExceeded)))
		case message == "flood":
			for block := make([]byte, 64<<10); err == nil; {
				conn.SetWriteDeadline(time.Now().Add(200 * time.Millisecond))
				_, err = conn.Write(block)
			}
			fmt.Println("the flood timed out:", os.IsTimeout(err))
			return
		case message == "close":
			send(conn, "bye")
			time.AfterFunc(time.Millisecond, func() { conn.Close() })
			_, err := from.ReadByte()
			fmt.Println("closed while reading:", errors.Is(err, net.ErrClosed))
			return
		default:
			fmt.Println("heard", message)
			for member := range members.Range {
				send(member.(net.Conn), message)
			}
		}
	}
}

// send and receive know only text frames of under 126 bytes.
func send(to io.Writer, text string) {
	to.Write(append([]byte{0x81, byte(len(text))}, text...))
}

func receive(from io.Reader) (string, error) {
	var head [6]byte
	if _, err := io.ReadFull(from, head[:]); err != nil {
		return "", err
	}
	text := make([]byte, head[1]&0x7f)
	_, err := io.ReadFull(from, text)
	for index := range text {
		text[index] ^= head[2+index%4]
	}
	return string(text), err
}
