# yaml-language-server: $schema=../schema/errors.json
# Errors which say that the model or the server takes no media of some kind. One about a single picture is not listed.
version: 1
errors:
  - match:
      - (?:not|doesn't|No endpoints found that) support (?:image|vision|multi-?modal)(?:s| inputs?| understanding)?(?! ?(?:url|format|type|size|generation|output|/|_))\b
      - image input (?:modality )?is not (?:supported|enabled)
      - image_url is only supported by certain models
      - (?:unknown variant|Unsupported content (?:part )?type)[^"]{0,40}?\W(?:input_)?image
      - is not a (?:multi-?modal|vision)(?:[ -]capable)? model
      - missing data required for image input
      - At most 0 image
    history: {drop_media: [image]}
  - match:
      - (?:not|doesn't|No endpoints found that) support (?:audio input|input audio)
      - audio input (?:modality )?is not (?:supported|enabled)
      - (?:unknown variant|Unsupported content (?:part )?type)[^"]{0,40}?\W(?:input_audio|audio_url)
    history: {drop_media: [audio]}
  - match:
      - (?:not|doesn't|No endpoints found that) support (?:video input|input video)
      - (?:unknown variant|Unsupported content (?:part )?type)[^"]{0,40}?\Wvideo_url
    history: {drop_media: [video]}
  - match:
      - (?:not|doesn't|No endpoints found that) support (?:PDF|file|document)s? (?:input|content)
      - (?:unknown variant|Unknown part type|Invalid value|Unsupported content (?:part )?type)\W{1,5}(?:file|input_file|document)\b
    history: {drop_media: [file]}
  # These do not say which part is meant. Such servers know images, and refuse those in other words.
  - match:
      - unsupported content\[\]\.type  # llama.cpp
      - invalid message format  # Ollama
      - objects must have a 'type' field that is either  # LM Studio
      - is not a multi-?modal model
    history: {drop_media: [file, audio, video]}
