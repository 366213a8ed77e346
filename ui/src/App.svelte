<h1>Alcove</h1>
