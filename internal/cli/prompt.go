package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/host/host/internal/agent"
	"github.com/host/host/internal/app"
	"github.com/host/host/internal/headless"
)

// promptFlags adds -p and the flags that go with it. Once they are parsed,
// chosen reports whether any was given.
func promptFlags(e *env, root *cobra.Command) (run func(context.Context) error, chosen func() bool) {
	opts := headless.Options{Stdin: e.stdin, Stdout: e.stdout, Stderr: e.stderr}
	flags := root.Flags()
	flags.StringVarP(&opts.Prompt, "prompt", "p", "", "answer this `text`, followed by any piped input, and exit")
	format := flags.String("output-format", string(headless.Text), "with -p, the `format` of stdout: text, json or stream-json")
	flags.IntVar(&opts.MaxSteps, "max-steps", agent.DefaultMaxSteps, "with -p, fail after this `number` of replies from the model")

	chosen = func() bool {
		return flags.Changed("prompt") || flags.Changed("output-format") || flags.Changed("max-steps")
	}
	run = func(ctx context.Context) (err error) {
		if !flags.Changed("prompt") {
			return usagef("--output-format and --max-steps need -p")
		}
		if opts.MaxSteps < 1 {
			return usagef("--max-steps must be at least 1")
		}
		if opts.Format, err = headless.ParseFormat(*format); err != nil {
			return usageError{err}
		}
		a, err := app.Open(e.options)
		if err != nil {
			return err
		}
		defer a.Close()
		return headless.Run(ctx, a, opts)
	}
	return run, chosen
}
