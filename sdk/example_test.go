package sdk_test

import (
	"context"
	"errors"
	"log"
	"os/exec"
	"time"

	"github.com/approvald/approvald/sdk"
)

func ExampleClient_Ask() {
	client, err := sdk.Connect()
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	push := exec.Command("git", "push", "--force")
	push.Dir = "/srv/app"
	_, err = client.Ask(context.Background(), sdk.Request{Action: sdk.Command(push.Dir, push.Args...), Timeout: time.Hour})
	if refused, ok := errors.AsType[*sdk.RefusedError](err); ok {
		log.Printf("not pushing: %v", refused)
	} else if err != nil {
		log.Print(sdk.Message(err), " ", sdk.NextStep(err))
	} else if err := push.Run(); err != nil {
		log.Print(err)
	}
}
