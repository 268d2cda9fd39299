package config

import (
	"slices"
	"strings"
)

// WithoutSecrets splits an environment into what a child may inherit and the
// sorted names of what it may not: variables named like a secret, and URLs and
// connection strings that hold one.
func WithoutSecrets(environ []string) (kept, withheldNames []string) {
	kept = make([]string, 0, len(environ)) // A nil exec.Cmd.Env would inherit everything.
	gitSecret := slices.ContainsFunc(environ, isGitSecret)
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		secret := isSecretName(name) || holdsCredential(value)
		if isGitSetting(name) {
			secret = gitSecret
		}
		if secret {
			withheldNames = append(withheldNames, name)
		} else {
			kept = append(kept, pair)
		}
	}
	slices.Sort(withheldNames)
	return kept, withheldNames
}

// isGitSetting recognises the variables that give Git a list of settings. They
// stay or go together, since Git refuses to run with a part of the list.
func isGitSetting(name string) bool {
	return name == "GIT_CONFIG_COUNT" || strings.HasPrefix(name, "GIT_CONFIG_KEY_") || strings.HasPrefix(name, "GIT_CONFIG_VALUE_")
}

func isGitSecret(pair string) bool {
	name, value, _ := strings.Cut(pair, "=")
	// A token may stand alone as a URL's user, with no password.
	urlWithUser := strings.Contains(value, "http") && strings.Contains(value, "@")
	return isGitSetting(name) && (urlWithUser || holdsCredential(value) || isCredentialName(value) || containsAny(strings.ToUpper(value), "EXTRAHEADER"))
}

// WithoutModelKeys returns an environment without the keys of any model
// provider and without the token of --serve-mcp.
func (c *Config) WithoutModelKeys(environ []string) []string {
	names := []string{
		"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY",
		"OPENROUTER_API_KEY", "OLLAMA_API_KEY", "HOST_MCP_TOKEN",
	}
	for _, p := range c.Providers {
		if p.APIKeyEnv != "" {
			names = append(names, p.APIKeyEnv)
		}
		names = append(names, variablesIn(p.APIKey)...)
		for header, value := range p.Headers {
			if isCredentialName(header) {
				names = append(names, variablesIn(value)...)
			}
		}
	}
	return slices.DeleteFunc(append([]string{}, environ...), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.ContainsFunc(names, func(key string) bool { return strings.EqualFold(key, name) })
	})
}

func isSecretName(name string) bool {
	name = strings.ToUpper(name)
	return containsAny(name, "KEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL") ||
		strings.HasSuffix(name, "_PAT") || strings.HasSuffix(name, "_PASS") || strings.HasSuffix(name, "_PWD")
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}
