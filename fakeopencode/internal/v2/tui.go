package v2

import (
	"cmp"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
)

// The TUI asks for these when it starts. The fake has no skills, integrations,
// references, MCP servers, version control, terminals or goals, and says so.

func alwaysListing(list string) handler {
	return listing(func(*Dialect, *api.Call, *engine.Instance) (any, error) { return json.RawMessage(list), nil })
}

func (d *Dialect) listTerminals(call *api.Call) (any, error) {
	_, err := param(call, "sessionID", "ses")
	return data{Data: []struct{}{}}, err
}

func (d *Dialect) migrationStatus(*api.Call) (any, error) {
	return map[string]string{"status": "completed"}, nil
}

func (d *Dialect) callRPC(call *api.Call, _ *engine.Instance) (any, error) {
	if id := call.Vars["rpcID"]; id != "opencode.goal" || call.Vars["method"] != "get" {
		return nil, api.Tagged(http.StatusBadRequest, "RpcError", "RPC is unavailable: "+id, "type", "rpc.unavailable")
	}
	return json.RawMessage(`{"output":null}`), nil
}

type fileEntry struct {
	Path string `json:"path"`
	Type string `json:"type"`
}

// listFiles lists a directory, with directories first.
func (d *Dialect) listFiles(call *api.Call, in *engine.Instance) (any, error) {
	asked := call.URL.Query().Get("path")
	directory := config.Resolve(in.Directory, asked)
	entries, err := os.ReadDir(directory)
	if err != nil {
		return nil, notFound("File", "Directory not found: "+asked, "path", asked)
	}
	list := api.List(entries, func(entry os.DirEntry) fileEntry {
		path, _ := filepath.Rel(in.Directory, filepath.Join(directory, entry.Name())) // Both are absolute.
		if entry.IsDir() {
			return fileEntry{path + string(filepath.Separator), "directory"}
		}
		return fileEntry{path, "file"}
	})
	slices.SortStableFunc(list, func(a, b fileEntry) int { return cmp.Compare(a.Type, b.Type) })
	return list, nil
}
