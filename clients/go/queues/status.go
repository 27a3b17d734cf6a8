package queues

import (
	"context"
	"net/http"

	"scission.io/client/internal/platform"
)

// A State says how far an invocation has come.
type State string

const (
	Queued    State = "queued"
	Running   State = "running"
	Succeeded State = "succeeded"
	// Failed means that the message went to its trigger's error topic.
	Failed State = "failed"
	// Dead means that it is kept as a dead letter.
	Dead State = "dead"
)

// An Invocation is a call, or one trigger's copy of a message.
type Invocation struct {
	ID    string `json:"id"`
	State State  `json:"state"`
	// Attempts counts those that have begun.
	Attempts int `json:"attempts"`
	// Failures counts the attempts that the function has failed, since it was accepted or redriven.
	Failures int `json:"failures"`
	// Reason says why it was given up.
	Reason      string  `json:"reason"`
	LastAttempt Attempt `json:"lastAttempt"`
}

// An Attempt is one run of the function.
type Attempt struct {
	// Status is that of the response, or 0 if there was no whole response.
	Status int `json:"status"`
	// Detail is the start of the response's body, if the attempt failed.
	Detail string `json:"detail"`
}

// Status returns what has become of an invocation, or [ErrNotFound].
func Status(ctx context.Context, id string) (Invocation, error) {
	var invocation Invocation
	if len(id) != 32 || !platform.IsMadeOf(id, platform.Digits+"abcdefABCDEF") {
		return invocation, platform.Errorf(ErrInvalid, "%q is not an invocation's id, which has 32 hexadecimal digits", id)
	}
	answer, err := send(ctx, platform.Request{
		Action: "read an invocation's status", Method: http.MethodGet, Host: router, URL: "/fission-invocation/" + id,
	})
	switch {
	case err != nil:
	case answer.Status == http.StatusOK:
		err = answer.Decode(&invocation)
	case answer.Status == http.StatusNotFound:
		err = answer.Refusal(ErrNotFound)
	default:
		err = answer.Refusal(nil)
	}
	return invocation, err
}
