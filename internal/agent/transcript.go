package agent

import (
	"fmt"
	"strings"

	"github.com/host/host/internal/llm"
)

// The most and the least that a transcript keeps of one call or result, in bytes.
const (
	maxClip = 4 << 10
	minClip = 256
)

// transcript writes messages as text of about room bytes at most. Calls and
// results give way first, since they can be had again; then the middle does.
func transcript(messages []*llm.Message, room int) string {
	for each := maxClip; ; each /= 4 {
		var text strings.Builder
		for _, m := range messages {
			for _, p := range m.Parts {
				switch p.Kind {
				case llm.KindText:
					fmt.Fprintf(&text, "[%s]\n%s\n", m.Role, clip(p.Text, room/2))
				case llm.KindImage:
					text.WriteString("[image]\n")
				case llm.KindCall:
					fmt.Fprintf(&text, "[call %s] %s %s\n", p.Call.ID, p.Call.Name, clip(string(p.Call.Args), each))
				case llm.KindResult:
					label := "result"
					if p.Result.IsError {
						label = "error"
					}
					fmt.Fprintf(&text, "[%s %s]\n%s\n", label, p.Result.CallID, clip(p.Result.Text, each))
				case llm.KindReasoning:
				}
			}
		}
		if text.Len() <= room || each <= minClip {
			return clip(text.String(), room)
		}
	}
}

// clip keeps the start and the end of a text that is longer than size bytes.
func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(fmt.Sprintf("%s [%d bytes left out] %s", text[:size/2], len(text)-size, text[len(text)-size/2:]), "")
}
