package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"
	"golang.org/x/term"

	"github.com/host/host/internal/app"
	"github.com/host/host/internal/elicit"
	"github.com/host/host/internal/plain"
	"github.com/host/host/internal/servers"
	"github.com/host/host/internal/tool"
	"github.com/host/host/internal/toolbox"
)

func toolsCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use: "tools SERVER", Args: cobra.ExactArgs(1), ValidArgsFunction: e.serverNames,
		Short:   "Show a server's tools, with descriptions and schemas",
		Example: "  host mcp tools github\n  host mcp tools https://example.com/mcp --json",
	}
	asJSON := cmd.Flags().Bool("json", false, "print the MCP definitions")
	withServer := e.withServerFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withServer(cmd.Context(), args[0], func(_ *app.App, server *servers.Server) error {
			specs := server.Info().Tools
			if *asJSON {
				definitions := make([]json.RawMessage, len(specs))
				for i, spec := range specs {
					definitions[i] = spec.Definition
				}
				return e.printJSON(definitions)
			}
			var b strings.Builder
			for _, spec := range specs {
				fmt.Fprintln(&b, plain.Line(spec.ID.Name))
				for line := range strings.Lines(strings.TrimSpace(spec.Description + "\nschema: " + gjson.GetBytes(spec.Schema, "@ugly").Raw)) {
					fmt.Fprintln(&b, "   ", strings.TrimRight(line, "\n"))
				}
			}
			_, err := io.WriteString(e.stdout, plain.Text(b.String()))
			return err
		})
	}
	return cmd
}

func callCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use: "call SERVER TOOL [JSON]", Args: cobra.RangeArgs(2, 3), ValidArgsFunction: e.serverNames,
		Short: "Call one tool, with no model",
		Long: "Call one tool by its server's name for it, with no model. Typing the call approves it, but deny rules hold.\n" +
			"SERVER may be a URL. JSON may be - for standard input.",
		Example: `  host mcp call files read_text_file '{"path":"README.md"}'`,
	}
	asJSON := cmd.Flags().Bool("json", false, "print the MCP result")
	answer := cmd.Flags().String("answer", "", "accept the server's forms with the values in this `JSON` object, and their defaults")
	withServer := e.withServerFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		arguments, err := e.jsonObject("the arguments", append(args, "{}")[2])
		if err != nil {
			return err
		}
		var ask elicit.Asker
		if *answer != "" {
			var values map[string]any // The shape is the server's.
			if json.Unmarshal([]byte(*answer), &values) != nil {
				return usagef("--answer must be a JSON object")
			}
			ask = elicit.Scripted(values)
		}
		return withServer(cmd.Context(), args[0], func(a *app.App, server *servers.Server) error {
			return e.printResult(*asJSON, a.Tools.Call(cmd.Context(), toolbox.Request{
				Tool: tool.ID{Server: server.Info().Name, Name: args[1]}, Args: arguments, Approved: true, Whole: true,
				Caller: tool.Caller{Answer: elicit.Answerer(ask, e.notice)},
			}))
		})
	}
	return cmd
}

func (e *env) jsonObject(what, text string) (json.RawMessage, error) {
	data := []byte(text)
	if text == "-" {
		var err error
		if data, err = io.ReadAll(e.stdin); err != nil {
			return nil, fmt.Errorf("reading standard input: %w", err)
		}
	}
	var object map[string]json.RawMessage
	if err := json.Unmarshal(data, &object); err != nil {
		return nil, usagef(`%s must be one JSON object, such as '{"path":"a.txt"}': %v`, what, err)
	}
	return data, nil
}

func (e *env) printResult(asJSON bool, result tool.Result) (err error) {
	switch {
	case result.Cause != nil:
		return result.Cause
	case asJSON && result.MCP != nil:
		err = e.printJSON(result.MCP)
	default:
		text := result.Text
		if f, ok := e.stdout.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
			text = plain.Text(text) // A pipe gets the exact text.
		}
		if text != "" {
			_, err = fmt.Fprintln(e.stdout, strings.TrimSuffix(text, "\n"))
		}
		for _, image := range result.Images {
			e.notice(fmt.Sprintf("the result has an image (%s, %d bytes); --json prints it", image.MediaType, len(image.Data)))
		}
	}
	if err == nil && result.IsError {
		return errReported
	}
	return err
}
