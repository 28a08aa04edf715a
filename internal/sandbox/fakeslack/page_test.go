package fakeslack_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kedabot/kedabot/internal/sandbox/fakeslack"
)

// postRows posts a message with a Resume button for each of the values "first" and "second".
func postRows(t *testing.T, server *fakeslack.Server) fakeslack.Message {
	t.Helper()
	const row = `{"type":"actions","elements":[{"type":"button","action_id":"a","value":%q,"text":{"type":"plain_text","text":"Resume"}}]}`
	form := url.Values{"token": {server.BotToken}, "channel": {"CIN"}, "blocks": {fmt.Sprintf("["+row+","+row+"]", "first", "second")}}
	require.Empty(t, post(t, server.APIURL()+"chat.postMessage", form.Encode()))
	return server.Messages()[0]
}

func TestAClickByALabelThatRepeatsIsAnError(t *testing.T) {
	server := start(t)
	_, err := server.NewClick("U1", postRows(t, server), "Resume")
	assert.ErrorContains(t, err, `2 buttons "Resume"`)
}

func TestThePageDeliversTheButtonThatWasPressed(t *testing.T) {
	clicked := make(chan string, 1)
	app := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var click fakeslack.ClickPayload
		assert.NoError(t, json.Unmarshal([]byte(r.PostFormValue("payload")), &click))
		clicked <- click.Actions[0].Value
	}))
	t.Cleanup(app.Close)
	server := start(t)
	server.UseHTTP(app.URL)
	server.ServePage(func(context.Context) fakeslack.Panel { return fakeslack.Panel{} }, nil)
	rows := postRows(t, server)

	press := func(value string) (status int) {
		action := fmt.Sprintf(`{"user":"U1","ts":%q,"value":%q}`, rows.TS, value)
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+"/act", strings.NewReader(action))
		require.NoError(t, err)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		return response.StatusCode
	}
	for _, value := range []string{"second", "first"} {
		require.Equal(t, http.StatusOK, press(value))
		assert.Equal(t, value, <-clicked)
	}
	assert.Equal(t, http.StatusBadRequest, press("third"))
	assert.Empty(t, clicked)
}
