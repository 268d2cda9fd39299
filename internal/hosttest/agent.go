package hosttest

import (
	"github.com/host/host/internal/llm"
	"github.com/host/host/internal/llm/llmtest"
)

// Model starts a scripted model, and makes it the user's default.
func (u *User) Model(script ...llmtest.Reply) *llmtest.Server {
	model := llmtest.New(u.t, script...)
	u.Env = append(u.Env, model.Env()...)
	return model
}

// Turn is how a run of host -p went.
type Turn struct {
	Outcome
	Requests []llmtest.Request
	Results  []*llm.Result // Of every call, in order.
}

// Prompt runs host -p, with every call allowed, against a model that gives the
// replies and then says "done". The run has to succeed.
func (u *User) Prompt(replies ...llmtest.Reply) Turn {
	u.t.Helper()
	model := u.Model(append(replies, llmtest.Say("done"))...)
	turn := Turn{Outcome: u.Must("-p", "go", "--permission-mode", "yolo", "--trust"), Requests: model.Requests()}
	for _, request := range turn.Requests {
		turn.Results = append(turn.Results, request.Results()...)
	}
	return turn
}

// Use returns a model's reply that calls one tool.
func Use(name string, args Object) llmtest.Reply {
	if args == nil {
		args = Object{}
	}
	return llmtest.Use(name, JSON(args))
}
