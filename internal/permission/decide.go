// Package permission decides whether a tool call may run. [Decide] does no I/O.
// [Gate] resolves paths, asks a person and remembers answers, and is safe for
// concurrent use. A deny rule wins over every mode, rule and approval.
package permission

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/host/host/internal/config"
	"github.com/host/host/internal/permission/shell"
	"github.com/host/host/internal/tool"
	"github.com/host/host/internal/wildcard"
)

// Call is a request with its paths resolved and its command line parsed.
type Call struct {
	Tool     tool.ID
	Files    []File
	Commands []shell.Command
	Opaque   string // Why the command line cannot be judged, or "".

	Sandboxed bool
	Approved  bool
}

// File is a file that a call would open.
type File struct {
	Path   string // Resolved; empty if it is not known.
	Named  string // The same before symlinks are followed.
	Use    shell.Use
	Folder bool
}

// Outcome is what becomes of a call.
type Outcome int

// The outcomes. The zero one refuses.
const (
	Refused Outcome = iota
	Undecided
	Allowed
)

func (o Outcome) String() string { return [...]string{"refused", "undecided", "allowed"}[o] }

// Verdict is a decision and what made it.
type Verdict struct {
	Outcome Outcome
	Rule    config.Rule // Zero if no rule decided.
	Reason  string

	// Needs are the rules that would allow the call, if any would.
	Needs []string
	// Narrow is set if Needs allow this call and little else, so are fit to save.
	Narrow bool
}

// A prompt shows the rules that it would save, so they must be few and short.
const (
	maxNeeds    = 12
	maxNeedSize = 300
)

// Decide judges a call. Undecided means that a person has to.
func Decide(p *Policy, c Call) Verdict {
	denier, doubt := p.denier(c)
	switch {
	case denier != nil:
		return Verdict{Outcome: Refused, Rule: denier.Rule, Reason: "a rule denies it"}
	case c.Approved:
		return Verdict{Outcome: Allowed, Reason: "the user asked for it"}
	case p.consent && p.opts.NoUserCheck && c.Tool.Builtin() && !onlyReads(c.Tool):
		return Verdict{Outcome: Refused, Reason: "the client's user cannot be checked; start the server with --permission-mode or --mcp-token"}
	case p.mode == ReadOnly && !onlyReads(c.Tool):
		return Verdict{Outcome: Refused, Reason: "the permission mode is read-only"}
	}

	j := judgement{Verdict: Verdict{Outcome: Allowed, Narrow: true}}
	switch {
	case doubt != "":
		j.cannotTell(doubt)
	case p.mode == Yolo:
		j.Reason = "the permission mode is yolo"
	case c.Sandboxed:
		j.Reason = "it runs in the sandbox"
	case p.consent && p.consents(c.Tool):
		j.Reason = "the user serves it"
	case !c.Tool.Builtin():
		p.judgeTool(&j, c.Tool)
	default:
		p.judgeCommands(&j, c)
		for _, f := range c.Files {
			p.judgeFile(&j, f)
		}
	}
	switch {
	case j.Outcome == Allowed:
		return Verdict{Outcome: Allowed, Rule: j.Rule, Reason: cmp.Or(j.Reason, "a rule allows it")}
	case p.mode == ReadOnly:
		return Verdict{Outcome: Refused, Reason: j.Reason + ", and the permission mode is read-only"}
	case p.mode == AllowListed:
		j.Outcome = Refused
	}
	if j.Rule = (config.Rule{}); j.hopeless {
		j.Needs, j.Narrow = nil, false
	}
	return j.Verdict
}

func onlyReads(id tool.ID) bool { return isSearch(id) || id == tool.ID{Name: tool.Read} }
func isSearch(id tool.ID) bool {
	return id == tool.ID{Name: tool.Grep} || id == tool.ID{Name: tool.Glob}
}

func (p *Policy) consents(id tool.ID) bool {
	if id.Builtin() {
		return id.Name == tool.Bash
	}
	return slices.Contains(p.opts.Exposed, id.Server) || slices.Contains(p.opts.Exposed, "all")
}

// denier returns a deny rule that the call breaks, or else why it may break one.
func (p *Policy) denier(c Call) (_ *rule, doubt string) {
	if !c.Tool.Builtin() {
		names := namesOf(c.Tool)
		return find(p.deny[mcpRule], func(r *rule) bool { return r.deniesTool(names) }), ""
	}
	for _, r := range p.deny[bashRule] {
		for i := range c.Commands {
			surely, possibly := r.command.Denies(&c.Commands[i])
			if surely {
				return r, ""
			}
			if possibly && doubt == "" {
				doubt = `once expanded it might break the deny rule "` + r.Text + `"`
			}
		}
		if c.Tool.Name == tool.Bash && r.command.All() {
			return r, ""
		}
	}
	if c.Opaque != "" && len(p.deny[bashRule]) > 0 {
		doubt = "it cannot be checked against the deny rules, as " + c.Opaque
	}
	for _, f := range c.Files {
		rules := p.deny[f.kind()]
		if f.Path == "" && len(rules) > 0 {
			doubt = "it redirects to a file that cannot be checked against the deny rules"
		} else if r := find(rules, func(r *rule) bool { return f.either(r.deniesPath) }); r != nil {
			return r, ""
		}
	}
	return nil, doubt
}

// judgement gathers what the parts of a call lack.
type judgement struct {
	Verdict
	hopeless bool // No rule would help.
}

func (j *judgement) undecided(why string) {
	if j.Outcome == Allowed {
		j.Outcome, j.Reason = Undecided, why
	}
}

func (j *judgement) cannotTell(why string) {
	j.undecided(why)
	j.hopeless = true
}

func (j *judgement) need(why string, k kind, pattern string, exact bool) {
	j.undecided(why)
	switch text := k.String() + ":" + pattern; {
	case slices.Contains(j.Needs, text):
	case len(j.Needs) == maxNeeds:
		j.Narrow = false
	default:
		// A rule is trimmed when it is read, and saved as JSON.
		j.Narrow = j.Narrow && exact && pattern == strings.TrimSpace(strings.ToValidUTF8(pattern, ""))
		j.Needs = append(j.Needs, text)
	}
}

func (p *Policy) judgeTool(j *judgement, id tool.ID) {
	names := namesOf(id)
	if r := find(p.allow[mcpRule], func(r *rule) bool { return p.allowsTool(r.tools, names) }); r != nil {
		j.Rule = r.Rule
		return
	}
	pattern := wildcard.Quote(names.joined)
	if slices.ContainsFunc(p.servers, func(s string) bool { return s != id.Server && strings.HasPrefix(names.joined, s+"_") }) {
		pattern = wildcard.Quote(names.slashed)
	}
	j.need("no rule allows it", mcpRule, pattern, !strings.HasPrefix(pattern, "mcp__"))
}

func (p *Policy) judgeCommands(j *judgement, c Call) {
	switch {
	case c.Opaque != "":
		j.cannotTell("it cannot be judged, as " + c.Opaque)
	case len(c.Commands)+len(c.Files) == 0:
		j.cannotTell("it names no command and no file")
	}
	for i, r := range allowers(p.allow[bashRule], c.Commands) {
		if r != nil {
			j.Rule = cmp.Or(j.Rule, r.Rule)
			continue
		}
		pattern, exact := c.Commands[i].Pattern()
		if len(pattern) > maxNeedSize {
			pattern, exact = pattern[:strings.LastIndexByte(pattern[:min(maxNeedSize, strings.IndexByte(pattern+`"`, '"'))], ' ')+1]+"*", false
		}
		j.need("no rule allows it", bashRule, pattern, exact)
	}
}

// allowers returns, for each command, the rule that allows it or nil.
func allowers(rules []*rule, commands []shell.Command) []*rule {
	found := make([]*rule, len(commands))
	for i := range commands {
		c := &commands[i]
		if c.Via >= 0 && found[c.Via] != nil && found[c.Via].command.Covers(c) {
			found[i] = found[c.Via]
		} else {
			found[i] = find(rules, func(r *rule) bool { return r.command.Allows(c) })
		}
	}
	return found
}

func (p *Policy) judgeFile(j *judgement, f File) {
	if f.Path == "" {
		j.cannotTell("it redirects to a file that is not known until it runs")
		return
	}
	write := f.Use == shell.Write
	protected := write && f.either(p.isGuarded) || !write && p.holdsSecret(f)
	var why string
	switch {
	case protected && write:
		why = " decides what Git or host runs"
	case protected:
		why = " may hold a secret"
	case f.Use == shell.Mention:
		return
	case !write && f.coveredBy(p.readable):
		j.Reason = cmp.Or(j.Reason, "it is always readable")
		return
	case !f.coveredBy(p.inside):
		why = " is outside the project"
	case write && p.mode != AcceptEdits && p.mode != Auto && !p.consent:
		why = " would change"
	default:
		j.Reason = cmp.Or(j.Reason, "it is inside the project")
		return
	}
	r := find(p.allow[f.kind()], func(r *rule) bool {
		// Naming the very file is as explicit as a rule can be.
		return f.coveredBy(r.paths) && (!protected || r.explicit || r.paths[0] == tree(f.Path))
	})
	if r != nil && p.mode != ReadOnly {
		j.Rule = cmp.Or(j.Rule, r.Rule)
		return
	}
	// A rule for a folder covers all of it, which is too much if that holds the project or the home.
	wide := within(f.Path, p.home) || within(f.Path, p.workDir) || write && f.Folder
	j.need(f.Path+why, f.kind(), p.spell(f.Path), !wide)
}

// holdsSecret judges a folder by what is in it: one named .env is a Python environment.
func (p *Policy) holdsSecret(f File) bool {
	if f.Folder {
		return p.isSecret(f.Path + separator)
	}
	return f.either(p.isSecret)
}

func (f File) kind() kind {
	if f.Use == shell.Write {
		return writeRule
	}
	return readRule
}

// either restricts by both names, since a symlink called .env is as secret as a file.
func (f File) either(is func(path string) bool) bool {
	return f.Path != "" && (is(f.Path) || f.Named != f.Path && is(f.Named))
}

// coveredBy permits by the resolved path alone, and a folder only with all that is in it.
func (f File) coveredBy(patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return wildcard.Exact.MatchPath(pattern, filepath.ToSlash(f.Path)) && (!f.Folder || strings.HasSuffix(pattern, "/**"))
	})
}

func (r *rule) deniesPath(path string) bool {
	return matchAny(r.paths, wildcard.AnyCase, filepath.ToSlash(path))
}

func find(rules []*rule, matches func(*rule) bool) *rule {
	if i := slices.IndexFunc(rules, matches); i >= 0 {
		return rules[i]
	}
	return nil
}
