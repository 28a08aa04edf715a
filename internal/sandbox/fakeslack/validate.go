package fakeslack

import (
	"errors"
	"net/url"
)

// finding is one fault that blocks.validate has found.
type finding struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Pointer string `json:"pointer"`
}

func (s *Server) validate(form url.Values) answer {
	var err error
	code := "invalid_blocks"
	switch {
	case form.Has("blocks") == form.Has("view"):
		return s.reject("invalid_arguments", "give exactly one of blocks and view")
	case form.Has("view"):
		code = "invalid_view"
		_, err = parseView(form.Get("view"), "modal", "home")
	default:
		var blocks []Block
		if blocks, err = ParseBlocks([]byte(form.Get("blocks"))); s.workspace.NoCharts && countCharts(blocks) > 0 {
			err = errors.New("unsupported type: data_visualization")
		}
	}
	if err != nil {
		return answer{Error: code, Errors: []finding{{Code: "failed_constraint", Message: err.Error(), Pointer: "/0"}}}
	}
	return answer{}
}
