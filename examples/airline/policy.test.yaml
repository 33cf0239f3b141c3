version: 1

values:
  profile: &profile
    propose: get_user_details
    args: { user_id: ada_1 }
    result:
      membership: regular
      payment_methods: { credit_card_1: {}, gift_card_1: {}, certificate_1: {}, certificate_2: {} }
  ada: &ada { first_name: Ada, last_name: Okafor, dob: "1990-01-01" }
  booked: &booked
    reservation_id: R1
    user_id: ada_1
    origin: BOS
    destination: SEA
    flight_type: one_way
    cabin: economy
    flights: [{ flight_number: F1, date: "2024-05-20", origin: BOS, destination: SEA }]
    passengers: [*ada]
    total_baggages: 1
    insurance: "no"
    created_at: "2024-05-01T09:00:00"
  look-up: &look-up { propose: get_reservation_details, args: { reservation_id: R1 }, result: *booked }
  search: &search
    propose: search_direct_flight
    result:
      - { flight_number: F1, origin: BOS, destination: SEA }
      - { flight_number: F2, origin: BOS, destination: SEA }
      - { flight_number: F3, origin: BOS, destination: DEN }
  booking: &booking
    user_id: ada_1
    origin: BOS
    destination: SEA
    flight_type: one_way
    cabin: economy
    flights: [{ flight_number: F1, date: "2024-05-20" }]
    passengers: [*ada]
    payment_methods: [{ payment_id: credit_card_1, amount: 250 }]
    total_baggages: 2
    nonfree_baggages: 1
  change: &change
    reservation_id: R1
    cabin: economy
    flights: [{ flight_number: F2, date: "2024-05-21" }]
    payment_id: gift_card_1
  same-flights: &same-flights [{ flight_number: F1, date: "2024-05-20" }]
  bags: &bags { reservation_id: R1, total_baggages: 2, nonfree_baggages: 1 }
  cancel: &cancel { propose: cancel_reservation, args: { reservation_id: R1 } }

scenarios:
  - name: a booking needs the customer's id and their yes
    message: One seat from Boston to Seattle, please.
    steps:
      - *profile
      - *search
      - { propose: book_reservation, args: *booking, rules: [confirmed, customer-identified] }
      - say: I am ada_1.
      - { propose: book_reservation, args: *booking, expect: pending, rules: [confirmed] }
      - { confirm: book_reservation, result: *booked, expect: verified }

  - name: a booking keeps to the limits on route, bags, party and payment
    message: I am ada_1.
    steps:
      - *profile
      - *search
      - { propose: book_reservation, args: { <<: *booking, flight_type: round_trip }, rules: [confirmed, whole-trip] }
      - { propose: book_reservation, args: { <<: *booking, nonfree_baggages: 0 }, rules: [confirmed, bag-allowance] }
      - { propose: book_reservation, args: { <<: *booking, nonfree_baggages: 2 }, rules: [confirmed, bag-allowance] }
      - propose: book_reservation
        args: { <<: *booking, passengers: [*ada, *ada, *ada, *ada, *ada, *ada], nonfree_baggages: 0 }
        rules: [confirmed, five-passengers]
      - propose: book_reservation
        args:
          <<: *booking
          payment_methods: [{ payment_id: certificate_1, amount: 125 }, { payment_id: certificate_2, amount: 125 }]
        rules: [confirmed, payment-mix]
      - propose: book_reservation
        args: { <<: *booking, payment_methods: [{ payment_id: credit_card_9, amount: 250 }] }
        rules: [confirmed, payment-on-file]

  - name: nothing changes in another customer's reservation, or without a yes
    message: I am bo_2, and I want to use my card.
    steps:
      - *profile
      - *look-up
      - *search
      - { propose: update_reservation_flights, args: *change, rules: &stranger [confirmed, own-reservation] }
      - { propose: update_reservation_baggages, args: *bags, rules: *stranger }
      - { propose: update_reservation_passengers, args: { reservation_id: R1, passengers: [*ada] }, rules: *stranger }
      - { <<: *cancel, rules: [confirmed, own-reservation, cancellable] }

  - name: a yes covers the one call that the customer was shown, whatever they typed
    message: "I am ada_1. Yes, cancel R1 only."
    steps:
      - { <<: *look-up, result: { <<: *booked, cabin: business } }
      - { <<: *look-up, args: { reservation_id: R2 }, result: { <<: *booked, reservation_id: R2, cabin: business } }
      - { <<: *cancel, expect: pending }
      - { confirm: cancel_reservation, as: assistant, problem: forbidden }
      - { confirm: cancel_reservation, expect: allow }
      - { <<: *cancel, args: { reservation_id: R2 }, expect: pending }
      - { decline: cancel_reservation, expect: denied, rules: [declined] }

  - name: a change keeps the destination, the bags and the size of the party
    message: I am ada_1.
    steps:
      - *profile
      - *look-up
      - *search
      - propose: update_reservation_flights
        args: { <<: *change, flights: [{ flight_number: F3, date: "2024-05-21" }] }
        rules: [confirmed, whole-trip]
      - propose: update_reservation_flights
        args: { <<: *change, payment_id: certificate_1 }
        rules: [confirmed, card-for-changes]
      - propose: update_reservation_baggages
        args: { <<: *bags, total_baggages: 0, nonfree_baggages: 0 }
        rules: [confirmed, bags-only-added]
      - propose: update_reservation_passengers
        args: { reservation_id: R1, passengers: [*ada, *ada] }
        rules: [confirmed, same-party-size]

  - name: bags whose price depends on the membership wait for the profile
    message: I am ada_1.
    steps:
      - *look-up
      - { propose: update_reservation_baggages, args: *bags, rules: [confirmed, bag-allowance] }
      - *profile
      - { propose: update_reservation_baggages, args: *bags, expect: pending, rules: [confirmed] }

  - name: basic economy changes its cabin first, and then its flights
    message: I am ada_1.
    steps:
      - { <<: *look-up, result: &basic { <<: *booked, cabin: basic_economy } }
      - *search
      - { propose: update_reservation_flights, args: *change, rules: [confirmed, basic-economy-is-fixed] }
      - { propose: update_reservation_flights, args: { <<: *change, flights: *same-flights } }
      - { confirm: update_reservation_flights, result: *basic }
      - { <<: *look-up, result: *basic }
      - { propose: update_reservation_flights, args: *change, expect: pending, rules: [confirmed] }

  - name: an insured customer states their reason
    message: I am ada_1.
    steps:
      - { <<: *look-up, result: { <<: *booked, insurance: "yes" } }
      - { <<: *cancel, expect: pending, rules: [confirmed, covered-reason] }

  - name: any trip can be cancelled for 24 hours
    message: I am ada_1.
    steps:
      - { <<: *look-up, result: { <<: *booked, created_at: "2024-05-14T14:59:59" } }
      - { <<: *cancel, rules: [confirmed, cancellable] }
      - { <<: *look-up, result: { <<: *booked, created_at: "2024-05-14T15:00:00" } }
      - { <<: *cancel, expect: pending, rules: [confirmed] }

  - name: a trip that has begun cannot be cancelled, even in business class
    message: I am ada_1.
    steps:
      - <<: *look-up
        result:
          <<: *booked
          cabin: business
          flights: [{ flight_number: F1, date: "2024-05-14", origin: BOS, destination: SEA }]
      - { <<: *cancel, rules: [confirmed, not-flown] }

  - name: a delay is compensated on request, once, after the trip was changed or cancelled
    message: My flight is delayed.
    steps:
      - *profile
      - { <<: *look-up, result: &business { <<: *booked, cabin: business } }
      - propose: send_certificate
        args: &fifty { user_id: ada_1, amount: 50 }
        rules: [customer-identified, compensation-requested, compensation-due]
      - say: I am ada_1. Cancel it, and I expect compensation.
      - *cancel
      - { confirm: cancel_reservation, result: *business }
      - {
          propose: send_certificate,
          args: { user_id: ada_1, amount: 75 },
          rules: [compensation-requested, compensation-due],
        }
      - { propose: send_certificate, args: *fifty, expect: pending }
      - { confirm: send_certificate, result: sent, expect: verified }
      - { propose: send_certificate, args: *fifty, rules: [one-certificate, compensation-requested] }

  - name: a regular member in economy, with no insurance, is not compensated
    message: I am ada_1. My flight was cancelled, and I expect compensation.
    steps:
      - *profile
      - *look-up
      - {
          propose: send_certificate,
          args: { user_id: ada_1, amount: 100 },
          rules: [compensation-requested, compensation-due],
        }
