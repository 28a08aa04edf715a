package fakeslack_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

// A stand-in that accepted everything would make every other test pass, so its refusals are tested too.

func start(t *testing.T) *fakeslack.Server {
	t.Helper()
	server, err := fakeslack.Start(t.Context(), "127.0.0.1:0", fakeslack.Workspace{
		Scopes: []string{"chat:write"}, Users: []fakeslack.User{{ID: "U1"}},
		Channels: []fakeslack.Channel{
			{ID: "CIN", HasBot: true}, {ID: "COUT"}, {ID: "CPRIVATE", Private: true}, {ID: "COLD", HasBot: true, Archived: true},
		},
	})
	require.NoError(t, err)
	t.Cleanup(server.Stop)
	return server
}

func post(t *testing.T, address, body string) (code string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, address, strings.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	var answer struct{ Error string }
	require.NoError(t, json.NewDecoder(response.Body).Decode(&answer))
	require.NoError(t, response.Body.Close())
	return answer.Error
}

func TestWebAPIErrors(t *testing.T) {
	server := start(t)
	call := func(method, form string) string {
		return post(t, server.APIURL()+method, form+"&token="+server.BotToken)
	}
	for form, want := range map[string]string{
		"channel=COUT&text=x": "not_in_channel", "channel=CPRIVATE&text=x": "channel_not_found", "channel=COLD&text=x": "is_archived",
		"channel=%23general&text=x": "channel_not_found", "channel=U1": "no_text",
		"channel=U1&blocks=" + url.QueryEscape(`[{"type":"section"}]`): "invalid_blocks",
	} {
		assert.Equal(t, want, call("chat.postMessage", form), form)
	}
	assert.Equal(t, "missing_scope", call("users.info", "user=U1"))
	assert.Equal(t, "not_allowed_token_type", call("apps.connections.open", ""))

	require.Empty(t, call("chat.postMessage", "channel=CIN&text=hello+@here"))
	posted := server.Messages()[0]
	assert.Equal(t, []string{"here"}, posted.Notified)
	assert.Equal(t, "msg_too_long", call("chat.update", "channel=CIN&ts="+posted.TS+"&text="+strings.Repeat("é", 2001)))

	var last string
	for i := 0; i < 100 && last == ""; i++ {
		last = call("chat.postMessage", "channel=CIN&text=x")
	}
	assert.Equal(t, "ratelimited", last)
}

func TestResponseURLs(t *testing.T) {
	server := start(t)
	command, err := server.NewCommand("U1", "COUT", "")
	require.NoError(t, err)
	const withButton = `{"response_type":"in_channel","text":"x","blocks":[{"type":"actions","elements":[{"type":"button","action_id":"a","text":{"type":"plain_text","text":"Go"}}]}]}`
	for range 5 {
		require.Empty(t, post(t, command.Command.Get("response_url"), withButton))
	}
	assert.Equal(t, "used_url", post(t, command.Command.Get("response_url"), withButton))

	click, err := server.NewClick("U1", server.Messages()[0], "Go")
	require.NoError(t, err)
	require.Empty(t, post(t, click.Click.ResponseURL, `{"response_type":"ephemeral","text":"private"}`))
	assert.Equal(t, "private", server.Messages()[0].Shown(), "without replace_original: false, the clicked message is overwritten")
}

func TestBlockLimits(t *testing.T) {
	button := `{"type":"button","action_id":"a","text":{"type":"plain_text","text":"Go"}}`
	for name, blocks := range map[string]string{
		"51 blocks":           strings.Repeat(`{"type":"divider"},`, 50) + `{"type":"divider"}`,
		"a long section":      `{"type":"section","text":{"type":"mrkdwn","text":"` + strings.Repeat("x", 3001) + `"}}`,
		"an empty section":    `{"type":"section","text":{"type":"mrkdwn","text":""}}`,
		"verbatim plain text": `{"type":"section","text":{"type":"plain_text","text":"x","verbatim":true}}`,
		"emoji in mrkdwn":     `{"type":"section","text":{"type":"mrkdwn","text":"x","emoji":false}}`,
		"a repeated action":   `{"type":"actions","elements":[` + button + "," + button + `]}`,
		"a repeated block":    `{"type":"divider","block_id":"a"},{"type":"divider","block_id":"a"}`,
		"an unknown field":    `{"type":"divider","colour":"red"}`,
	} {
		_, err := fakeslack.ParseBlocks([]byte("[" + blocks + "]"))
		assert.Error(t, err, name)
	}
}

func TestListensOnlyOnLoopback(t *testing.T) {
	_, err := fakeslack.Start(t.Context(), ":0", fakeslack.Workspace{})
	assert.ErrorContains(t, err, "not a loopback address")
}
