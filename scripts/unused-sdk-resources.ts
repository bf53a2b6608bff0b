// The clients for Bedrock and Vertex make a resource for every API of the SDK, and Deputy uses none of them. With the
// real ones in the bundle, 280 KB more would load for every Messages server too, since the SDK's client imports them.
export class Messages {}

export class Beta {
  readonly messages = {};
}

export class Bedrock {}
