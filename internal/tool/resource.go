package tool

// The host adds these two tools to each server that has resources, so that a
// model can use them, and so that they pass the gate like any other call.
const (
	ListResources = "list_mcp_resources"
	ReadResource  = "read_mcp_resource"
)
