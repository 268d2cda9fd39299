// Command notes-server is a small MCP server to try host with. It keeps notes
// in memory and speaks over standard input and output.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func main() {
	n := new(notebook)
	readOnly := &mcp.ToolAnnotations{ReadOnlyHint: true}
	server := mcp.NewServer(&mcp.Implementation{Name: "notes", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "add", Description: "Add a note."}, n.add)
	mcp.AddTool(server, &mcp.Tool{Name: "list", Description: "List the notes.", Annotations: readOnly}, n.list)
	mcp.AddTool(server, &mcp.Tool{Name: "clear", Description: "Delete every note, if the user confirms."}, n.clear)
	mcp.AddTool(server, &mcp.Tool{Name: "count_down", Description: "Count down, reporting progress.", Annotations: readOnly}, countDown)
	server.AddResource(&mcp.Resource{URI: "notes://all", Name: "all notes", MIMEType: "text/plain"}, n.read)
	server.AddPrompt(&mcp.Prompt{
		Name: "summarize", Description: "Summarize the notes.",
		Arguments: []*mcp.PromptArgument{{Name: "style", Description: "Such as: a haiku"}},
	}, n.summarize)
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}

type notebook struct {
	mu    sync.Mutex
	notes []string
}

func (n *notebook) text() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return cmp.Or(strings.Join(n.notes, "\n"), "There are no notes.")
}

type note struct {
	Text string `json:"text" jsonschema:"what to remember"`
}

func (n *notebook) add(_ context.Context, _ *mcp.CallToolRequest, in note) (*mcp.CallToolResult, any, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.notes = append(n.notes, in.Text)
	return say(fmt.Sprintf("Saved note %d: %s", len(n.notes), in.Text))
}

func (n *notebook) list(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
	return say(n.text())
}

// clear is called twice: once to ask the user, and once with the answer.
func (n *notebook) clear(_ context.Context, request *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
	answer, answered := request.Params.InputResponses["confirm"].(*mcp.ElicitResult)
	if !answered {
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"confirm": &mcp.ElicitParams{
			Message:         "Delete every note?",
			RequestedSchema: json.RawMessage(`{"type":"object","properties":{"sure":{"type":"boolean","title":"I am sure"}}}`),
		}}}, nil, nil
	}
	if sure, _ := answer.Content["sure"].(bool); !sure {
		return say("The notes were kept.")
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.notes = nil
	return say("The notes were deleted.")
}

func (n *notebook) read(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
	return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: n.text()}}}, nil
}

func (n *notebook) summarize(_ context.Context, request *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	text := fmt.Sprintf("Summarize these notes as %s:\n%s", cmp.Or(request.Params.Arguments["style"], "a short list"), n.text())
	return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: text}}}}, nil
}

type count struct {
	From int `json:"from" jsonschema:"the number to start at; each takes a tenth of a second"`
}

func countDown(ctx context.Context, request *mcp.CallToolRequest, in count) (*mcp.CallToolResult, any, error) {
	for done := range in.From {
		if token := request.Params.GetProgressToken(); token != nil {
			_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: float64(done), Total: float64(in.From)})
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		}
	}
	return say("Lift-off.")
}

func say(text string) (*mcp.CallToolResult, any, error) {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
}
