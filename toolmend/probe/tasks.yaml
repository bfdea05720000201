# The tasks of `toolmend probe`. They and their expected calls are model-written and model-labelled.
# All share one short list of tools, so that a local server reads it only once.
version: 1
tools:
  - name: get_weather
    description: Get the weather in a city.
    parameters:
      type: object
      properties: {city: {type: string}}
      required: [city]
  - name: find_order
    description: Find the number of a customer's latest order.
    parameters:
      type: object
      properties: {customer: {type: string}}
      required: [customer]
  - name: track_order
    description: Get the delivery status of an order by its number.
    parameters:
      type: object
      properties: {order_id: {type: integer}}
      required: [order_id]
  - name: set_lamp
    description: Set a lamp's brightness, and whether it fades.
    parameters:
      type: object
      properties:
        room: {type: string, enum: [kitchen, living_room, bedroom]}
        percent: {type: integer, minimum: 0, maximum: 100}
        fade: {type: boolean}
      required: [room, percent, fade]
  - name: add_to_basket
    description: Add items to a shopping basket.
    parameters:
      type: object
      properties:
        items:
          type: array
          items:
            type: object
            properties: {product: {type: string}, quantity: {type: integer}}
            required: [product, quantity]
      required: [items]
  - name: tag_photo
    description: Put tags on a photo.
    parameters:
      type: object
      properties: {photo_id: {type: integer}, tags: {type: array, items: {type: string}}}
      required: [photo_id, tags]
  - name: save_snippet
    description: Save code under a title, exactly as given.
    parameters:
      type: object
      properties: {title: {type: string}, code: {type: string}}
      required: [title, code]
tasks:
  # One plain argument
  - ask: What is the weather in Lisbon?
    calls: [{name: get_weather, arguments: {city: Lisbon}}]
  - ask: Do I need an umbrella in Nairobi today?
    calls: [{name: get_weather, arguments: {city: Nairobi}}]
  - ask: How warm is it in Montreal?
    calls: [{name: get_weather, arguments: {city: Montreal}}]
  - ask: What is the number of Ada's latest order?
    calls: [{name: find_order, arguments: {customer: Ada}}]

  # Numbers, booleans and enums
  - ask: Where is order 5120?
    calls: [{name: track_order, arguments: {order_id: 5120}}]
  - ask: 'Has order #77 been delivered?'
    calls: [{name: track_order, arguments: {order_id: 77}}]
  - ask: Track order number three hundred.
    calls: [{name: track_order, arguments: {order_id: 300}}]
  - ask: Fade the kitchen lamp to 40 percent.
    calls: [{name: set_lamp, arguments: {room: kitchen, percent: 40, fade: true}}]
  - ask: Set the bedroom lamp to 15 percent, with no fade.
    calls: [{name: set_lamp, arguments: {room: bedroom, percent: 15, fade: false}}]
  - ask: Fade the living room lamp to 80%.
    calls: [{name: set_lamp, arguments: {room: living_room, percent: 80, fade: true}}]
  - ask: Switch the kitchen lamp off at once, without fading.
    calls: [{name: set_lamp, arguments: {room: kitchen, percent: 0, fade: false}}]
  - ask: Slowly fade the Living Room lamp to half brightness.
    calls: [{name: set_lamp, arguments: {room: living_room, percent: 50, fade: true}}]

  # Lists and nested objects
  - ask: Tag photo 12 with beach and sunset.
    calls: [{name: tag_photo, arguments: {photo_id: 12, tags: [beach, sunset]}}]
  - ask: Give photo 431 the tag family.
    calls: [{name: tag_photo, arguments: {photo_id: 431, tags: [family]}}]
  - ask: Photo 9 needs the tags dog, park and winter.
    calls: [{name: tag_photo, arguments: {photo_id: 9, tags: [dog, park, winter]}}]
  - ask: Tag photo 58 with the year 2024 and with rome.
    calls: [{name: tag_photo, arguments: {photo_id: 58, tags: ["2024", rome]}}]
  - ask: Add milk to my basket, quantity 2.
    calls: [{name: add_to_basket, arguments: {items: [{product: milk, quantity: 2}]}}]
  - ask: Add rice (3) and soap (1) to my basket.
    calls: [{name: add_to_basket, arguments: {items: [{product: rice, quantity: 3}, {product: soap, quantity: 1}]}}]
  - ask: 'Put these in my basket: tea x4, honey x2.'
    calls: [{name: add_to_basket, arguments: {items: [{product: tea, quantity: 4}, {product: honey, quantity: 2}]}}]
  - ask: I want one umbrella in my basket.
    calls: [{name: add_to_basket, arguments: {items: [{product: umbrella, quantity: 1}]}}]

  # Code in arguments
  - ask: "Save this code with the title greet:\nprint(\"Hello\")"
    calls: [{name: save_snippet, arguments: {title: greet, code: 'print("Hello")'}}]
  - ask: "Save this code with the title double:\ndef double(x):\n    return 2 * x"
    calls: [{name: save_snippet, arguments: {title: double, code: "def double(x):\n    return 2 * x"}}]
  - ask: "Save this code with the title digits:\nre.findall(r'\\d+', text)"
    calls: [{name: save_snippet, arguments: {title: digits, code: "re.findall(r'\\d+', text)"}}]
  - ask: "Save this code with the title link:\n<a href=\"/home\">Home</a>"
    calls: [{name: save_snippet, arguments: {title: link, code: '<a href="/home">Home</a>'}}]
  - ask: "Save this code with the title config:\n{\"debug\": true}"
    calls: [{name: save_snippet, arguments: {title: config, code: '{"debug": true}'}}]
  - ask: "Save this code with the title count:\nls | wc -l"
    calls: [{name: save_snippet, arguments: {title: count, code: ls | wc -l}}]

  # Calls that can be made at once
  - ask: What is the weather in Oslo and in Cairo?
    calls: [{name: get_weather, arguments: {city: Oslo}}, {name: get_weather, arguments: {city: Cairo}}]
  - ask: Track orders 101 and 202.
    calls: [{name: track_order, arguments: {order_id: 101}}, {name: track_order, arguments: {order_id: 202}}]
  - ask: Tell me the weather in Lima, and track order 640.
    calls: [{name: get_weather, arguments: {city: Lima}}, {name: track_order, arguments: {order_id: 640}}]
  - ask: Tag photo 3 with cat, and photo 4 with bird.
    calls:
      - {name: tag_photo, arguments: {photo_id: 3, tags: [cat]}}
      - {name: tag_photo, arguments: {photo_id: 4, tags: [bird]}}
  - ask: Compare the weather in Delhi, Perth and Quito.
    calls:
      - {name: get_weather, arguments: {city: Delhi}}
      - {name: get_weather, arguments: {city: Perth}}
      - {name: get_weather, arguments: {city: Quito}}

  # A second call that needs the first one's result
  - ask: Find Omar's latest order, then track it.
    calls:
      - {name: find_order, arguments: {customer: Omar}, result: '{"order_id": 8841}'}
      - {name: track_order, arguments: {order_id: 8841}}
  - ask: What is the delivery status of Mei's latest order?
    calls:
      - {name: find_order, arguments: {customer: Mei}, result: '{"order_id": 2307}'}
      - {name: track_order, arguments: {order_id: 2307}}
  - ask: Track order 915, then get the weather in the city where it is now.
    calls:
      - {name: track_order, arguments: {order_id: 915}, result: '{"status": "in transit", "city": "Porto"}'}
      - {name: get_weather, arguments: {city: Porto}}
  - ask: Get the weather in Bergen, then tag photo 21 with the condition that it gives.
    calls:
      - {name: get_weather, arguments: {city: Bergen}, result: '{"condition": "rain"}'}
      - {name: tag_photo, arguments: {photo_id: 21, tags: [rain]}}

  # No tool is needed
  - {ask: What is the capital of France? Answer in one word., answer: Paris}
  - {ask: What is 12 plus 30? Answer with the number., answer: "42"}
  - {ask: Which colour do blue and yellow make? Answer in one word., answer: green}
  - {ask: Say the word hello and nothing else., answer: hello}
  - {ask: How many days does a week have? Answer with a digit., answer: "7"}

  # An output type, alone or after a call
  - {ask: "Ines is 34 years old. Give her name and age.", output: {name: Ines, age: 34}}
  - {ask: "The parcel to Lyon weighs 3 kilos. Give its city and weight.", output: {city: Lyon, kilos: 3}}
  - {ask: "Is 12 an even number? Give the number and the answer.", output: {number: 12, even: true}}
  - ask: How warm is it in Oslo?
    calls: [{name: get_weather, arguments: {city: Oslo}, result: It is 4 degrees Celsius in Oslo.}]
    output: {city: Oslo, celsius: 4}
  - ask: What is the number of Ravi's latest order?
    calls: [{name: find_order, arguments: {customer: Ravi}, result: The latest order is number 5120.}]
    output: {order_id: 5120}
