package config_test

import (
	"os"
	"strings"
	"testing"

	"github.com/host/host/internal/config"
)

// Each example starts with a comment that names its file.
func TestDocumentedFiles(t *testing.T) {
	w := newWorld(t, nil)
	page, err := os.ReadFile("../../docs/config.md")
	w.must(err)
	for _, block := range strings.Split(string(page), "```jsonc")[1:] {
		content, _, _ := strings.Cut(block, "```")
		w.write(strings.Fields(content)[1], content)
	}
	t.Setenv("WIKI_TOKEN", "x")
	t.Setenv("GITHUB_TOKEN", "x")
	c := w.loadWith(config.Options{Trust: true})
	w.equal(len(c.Servers), 4)
	for _, s := range c.Servers {
		_, err := c.Expand(s)
		w.must(err)
	}
	for _, f := range c.Files {
		w.equal(f.Ignored, []string{})
	}
}
